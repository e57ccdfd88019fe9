#version 450
// Paints the one colour that flat.vert or full_screen.vert has worked out.

#include "interface.glsl"
#include "mesh_fragment.glsl"

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    test_fragment();
    identify_fragment();
    result = color;
    collect_fragment(result);
}
