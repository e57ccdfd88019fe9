#version 450
// Keeps the samples that lie within half a line's width of an edge of their triangle.

#include "interface.glsl"
#include "mesh_fragment.glsl"
#include "wire_edge.glsl"

layout(location = 0) in vec3 unused_front_color;
layout(location = 1) in vec3 unused_back_color;
layout(location = 3) flat in vec4 ink;
layout(location = 0) out vec4 result;

void main() {
    int inked = inked_samples();
    test_fragment();
    if (inked == 0) discard;
    gl_SampleMask[0] = inked;
    result = ink;
}
