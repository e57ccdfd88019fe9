#version 450
// Colours a fragment of material.vert: base colour times vertex colour times texture, times the light,
// plus what the surface gives off by itself.

#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_fragment.glsl"

layout(set = 1, binding = 0) uniform sampler2D base_color_texture;
layout(set = 3, binding = 0) uniform sampler2D emission_texture;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 vertex_color;
layout(location = 2) in vec2 front_and_back_light;
layout(location = 3) in vec3 eye_position;
layout(location = 4) in vec3 eye_normal;
layout(location = 5) flat in vec4 base_color;
layout(location = 6) flat in vec4 emission_or_paint;
layout(location = 7) flat in vec3 kept_alpha_and_hatch_period;
layout(location = 0) out vec4 result;

// What a stripe multiplies the colour by. It is `Hatch::SHADE`.
const float HATCH_SHADE = 0.05;

float light() {
    if (LIGHT_COUNT == 0) return 1.0;
    bool is_back = TWO_SIDED && !gl_FrontFacing;
    if (LAMPS) return brightness(eye_position, normalize(is_back ? -eye_normal : eye_normal));
    return is_back ? front_and_back_light.y : front_and_back_light.x;
}

// Diagonal stripes that are fixed to the image, as those of a drawing are. src/drawing/hatch.rs puts its strokes on them.
float hatching() {
    if (!HATCHED) return 1.0;
    float period = kept_alpha_and_hatch_period.z;
    float in_periods = (gl_FragCoord.x + sign(period) * gl_FragCoord.y) / period;
    float inside = pass.width / 2.0 - abs((in_periods - round(in_periods)) * period);
    float paper = SAMPLES > 1 ? clamp(0.5 - inside, 0.0, 1.0) : float(inside < 0.0);
    // Squaring makes up for mixing in linear light, as in stroke.frag.
    return mix(HATCH_SHADE, 1.0, paper * paper);
}

void main() {
    // Textures are sampled before any discard, because their mip level needs the neighbouring fragments.
    vec4 untextured = VERTEX_COLORS ? base_color * vertex_color : base_color, color = untextured;
    vec3 emission = emission_or_paint.rgb;
    if (TEXTURED) color *= texture(base_color_texture, uv);
    if (EMISSION_TEXTURED) emission *= texture(emission_texture, uv).rgb;
    test_fragment();
    identify_fragment();
    if (CUTOUT) {
        // Mipmaps average thin parts away, so a fence would vanish with distance. The full image keeps them.
        if (TEXTURED) color.a = untextured.a * textureLod(base_color_texture, uv, 0.0).a;
        if (color.a < kept_alpha_and_hatch_period.x || color.a >= kept_alpha_and_hatch_period.y) discard;
    }

    color.rgb = color.rgb * (light() * hatching()) + emission;
    result = OWN_COLOR ? output_material(color) : emission_or_paint;
    collect_fragment(result);
}
