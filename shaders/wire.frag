#version 450
// Keeps the samples that lie within half a line's width of an edge of their triangle.

#include "interface.glsl"
#include "mesh_fragment.glsl"
#include "sample_positions.glsl"

layout(location = 0) flat in vec4 ink;
layout(location = 1) in vec4 barycentric_and_w;
layout(location = 0) out vec4 result;

void main() {
    // Perspective makes an attribute over w, and not the attribute itself, vary evenly across the image. Each of these
    // is also 0 along one edge, so its value over its gradient is the distance to that edge, in pixels.
    vec3 height = barycentric_and_w.xyz * (1.0 / barycentric_and_w.w);
    vec3 across = dFdx(height), down = dFdy(height);
    vec3 squared_limit = 0.25 * pass.width * pass.width * (across * across + down * down);
    int inked = 0;
    for (int i = 0; i < SAMPLES; i++) {
        vec3 here = at_sample(i, height, across, down);
        if (any(lessThanEqual(here * abs(here), squared_limit))) inked |= 1 << i;
    }
    test_fragment();
    if (inked == 0) discard;
    gl_SampleMask[0] = inked;
    result = ink;
}
