#version 450
// Colours a fragment of material.vert: base colour times vertex colour times texture, times the light.

#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_fragment.glsl"

layout(set = 1, binding = 0) uniform sampler2D base_color_texture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 vertex_color;
layout(location = 2) in vec2 front_and_back_light;
layout(location = 3) in vec3 eye_position;
layout(location = 4) in vec3 eye_normal;
layout(location = 5) flat in vec4 base_color;
layout(location = 6) flat in vec4 emission_or_paint;
layout(location = 7) flat in vec2 cutoff_and_slant;
layout(location = 0) out vec4 result;

float light() {
    if (LIGHT_COUNT == 0) return 1.0;
    bool is_back = TWO_SIDED && !gl_FrontFacing;
    if (LAMPS) return brightness(eye_position, normalize(is_back ? -eye_normal : eye_normal));
    return is_back ? front_and_back_light.y : front_and_back_light.x;
}

// Diagonal stripes, 2 pixels in every 10, that are fixed to the image as those of a drawing are.
float hatching() {
    float across = gl_FragCoord.x + cutoff_and_slant.y * gl_FragCoord.y;
    return HATCHED && mod(across + 0.5, 10.0) < 2.0 ? 0.25 : 1.0;
}

void main() {
    // The texture is sampled before any discard, because its mip level needs the neighbouring fragments.
    vec4 color = base_color;
    if (VERTEX_COLORS) color *= vertex_color;
    if (TEXTURED) color *= texture(base_color_texture, uv);
    test_fragment();
    if (CUTOUT && color.a < cutoff_and_slant.x) discard;

    color.rgb = color.rgb * (light() * hatching()) + emission_or_paint.rgb;
    result = OWN_COLOR ? output_material(color) : emission_or_paint;
}
