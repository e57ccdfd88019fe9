#version 450
// Rounds the square of a point to the disc that disc.vert has worked out.

#include "interface.glsl"
#include "mesh_fragment.glsl"

layout(location = 0) flat in vec4 color;
layout(location = 1) flat in vec3 center_and_radius;
layout(location = 0) out vec4 result;

void main() {
    // A pipeline that runs for each sample gets that sample's position, and must still round alike.
    vec2 offset = floor(gl_FragCoord.xy) + 0.5 - center_and_radius.xy;
    if (dot(offset, offset) > center_and_radius.z * center_and_radius.z) discard;
    test_fragment();
    identify_fragment();
    result = color;
}
