#version 450
// Gouraud shading, for a mesh of one material colour under directional lights: each vertex is lit,
// and the rasterizer interpolates the colour.

#include "interface.glsl"
#include "lighting.glsl"
#include "mesh_vertex.glsl"
#include "gouraud.glsl"

layout(location = 0) out vec4 front_color;
layout(location = 1) out vec3 back_color;

void main() {
    vec3 eye_position = place_vertex(), eye_normal = unit(normal * normal_matrix);
    front_color.rgb = lit_color(eye_position, eye_normal);
    front_color.a = instance_color.a;
    if (TWO_SIDED) back_color = lit_color(eye_position, -eye_normal);
}
