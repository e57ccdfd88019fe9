#version 450
// For every mesh that flat.vert and gouraud.vert cannot draw: one with a texture, vertex colours, a
// cutout or hatching, one under a lamp, and one whose polygon mode is POINT.

#define HAS_POINT_SIZE
#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_vertex.glsl"

layout(location = 11) in vec2 in_uv;
layout(location = 12) in vec4 in_color;
layout(location = 13) in vec3 instance_kept_alpha_and_hatch_period;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 vertex_color;
layout(location = 2) out vec2 front_and_back_light;
layout(location = 3) out vec3 eye_position;
layout(location = 4) out vec3 eye_normal;
layout(location = 5) flat out vec4 base_color;
// With OWN_COLOR, the emission. Otherwise the finished colour, since the material only cuts holes.
layout(location = 6) flat out vec4 emission_or_paint;
layout(location = 7) flat out vec3 kept_alpha_and_hatch_period;

void main() {
    vec3 placed = place_vertex();
    gl_PointSize = 1.0;

    base_color = instance_color;
    emission_or_paint = OWN_COLOR ? vec4(instance_emission, 0.0) : output_color(pass.paint);
    if (TEXTURED || EMISSION_TEXTURED) uv = in_uv;
    if (VERTEX_COLORS) vertex_color = in_color;
    if (CUTOUT || HATCHED) kept_alpha_and_hatch_period = instance_kept_alpha_and_hatch_period;
    if (LIGHT_COUNT > 0) {
        vec3 turned = unit(normal * normal_matrix);
        if (LAMPS) {
            // The way to a lamp changes across a face, so its light is found for each fragment.
            eye_position = placed;
            eye_normal = turned;
        } else {
            front_and_back_light = vec2(brightness(placed, turned), TWO_SIDED ? brightness(placed, -turned) : 0.0);
        }
    }
}
