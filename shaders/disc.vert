#version 450
// For a point cloud. A disc has one colour, so its material and its light are found here.

#define HAS_POINT_SIZE
#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_vertex.glsl"
#include "disc.glsl"

layout(set = 1, binding = 0) uniform sampler2D base_color_texture;
layout(set = 3, binding = 0) uniform sampler2D emission_texture;

layout(location = 11) in vec2 uv;
layout(location = 12) in vec4 vertex_color;
layout(location = 13) in vec2 kept_alpha;

layout(location = 0) flat out vec4 color;

// A point with no normal is not lit.
float light(vec3 eye_position) {
    if (LIGHT_COUNT == 0 || normal == vec3(0.0)) return 1.0;
    return brightness(eye_position, seen_normal(eye_position));
}

void main() {
    vec3 eye_position = place_vertex(), emission = instance_emission;
    vec4 own = VERTEX_COLORS ? instance_color * vertex_color : instance_color;
    if (TEXTURED) own *= textureLod(base_color_texture, uv, 0.0);
    if (EMISSION_TEXTURED) emission *= textureLod(emission_texture, uv, 0.0).rgb;
    own.rgb = own.rgb * light(eye_position) + emission;
    color = OWN_COLOR ? output_material(own) : output_color(pass.paint);

#ifdef G_BUFFER
    if (WRITES_NORMALS) world_normal = mat3(pass.world_from_eye) * seen_normal(eye_position);
#endif

    size_disc();
    // A vertex shader cannot discard, but it can put a point where it is clipped.
    if (CUTOUT && (own.a < kept_alpha.x || own.a >= kept_alpha.y)) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
