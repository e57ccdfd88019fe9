#version 450
// For a wireframe that is painted on a mesh's own faces. The mesh's texture coordinates hold barycentric ones: see
// src/geometry/barycentric.rs.

#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_vertex.glsl"
#include "gouraud.glsl"

layout(location = 11) in vec2 barycentric;

// Only wired_surface.frag reads these two.
layout(location = 0) out vec3 front_color;
layout(location = 1) out vec3 back_color;
layout(location = 2) out vec3 barycentric_and_w;
layout(location = 3) flat out vec4 ink;

void main() {
    vec3 eye_position = place_vertex(), eye_normal = unit(normal * normal_matrix);
    barycentric_and_w = vec3(barycentric, gl_Position.w);
    ink = output_color(pass.paint);
    if (OWN_COLOR) front_color = lit_color(eye_position, eye_normal);
    if (TWO_SIDED) back_color = lit_color(eye_position, -eye_normal);
}
