#version 450
// Paints a point as a disc, in the colour that disc.vert has worked out.

#include "interface.glsl"
#include "mesh_fragment.glsl"
#include "disc_fragment.glsl"

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    if (is_outside_disc()) discard;
    test_fragment();
    identify_fragment();
    result = color;
    collect_fragment(result);
}
