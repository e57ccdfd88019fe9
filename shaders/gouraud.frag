#version 450
// Paints the colour that gouraud.vert has lit, for the side of the triangle that is seen.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_fragment.glsl"

layout(location = 0) in vec4 front_color;
layout(location = 1) in vec3 back_color;
layout(location = 0) out vec4 result;

void main() {
    test_fragment();
    identify_fragment();
    vec3 color = TWO_SIDED ? mix(back_color, front_color.rgb, bvec3(gl_FrontFacing)) : front_color.rgb;
    result = output_material(vec4(color, front_color.a));
    collect_fragment(result);
}
