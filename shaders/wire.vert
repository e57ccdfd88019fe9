#version 450
// For a wireframe that is painted on a mesh's own faces. The mesh's normals hold barycentric coordinates: see
// src/geometry/barycentric.rs.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_vertex.glsl"

layout(location = 0) flat out vec4 ink;
layout(location = 1) out vec4 barycentric_and_w;

void main() {
    place_vertex();
    ink = output_color(pass.paint);
    barycentric_and_w = vec4(normal, gl_Position.w);
}
