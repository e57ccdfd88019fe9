#version 450
// Keeps the fragments that lie within half a line's width of an edge of their triangle.

#include "interface.glsl"
#include "mesh_fragment.glsl"

layout(location = 0) flat in vec4 ink;
layout(location = 1) in vec4 barycentric_and_w;
layout(location = 0) out vec4 result;

void main() {
    // Perspective makes an attribute over w, and not the attribute itself, vary evenly across the image. Each of these
    // is also 0 along one edge, so its value over its gradient is the distance to that edge, in pixels.
    vec3 height = barycentric_and_w.xyz / barycentric_and_w.w;
    vec3 across = dFdx(height), down = dFdy(height);
    test_fragment();
    if (all(greaterThan(height, 0.5 * pass.width * sqrt(across * across + down * down)))) discard;
    result = ink;
}
