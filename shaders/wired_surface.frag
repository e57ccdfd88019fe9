#version 450
// Paints a surface as gouraud.frag does, with its wireframe in the same pass: see src/tuning/merge_wires.rs.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_fragment.glsl"
#include "wire_edge.glsl"

layout(location = 0) in vec3 front_color;
layout(location = 1) in vec3 back_color;
layout(location = 3) flat in vec4 ink;
layout(location = 0) out vec4 result;

void main() {
    bool is_inked = inked_samples() != 0;
    test_fragment();
    vec3 color = TWO_SIDED ? mix(back_color, front_color, bvec3(gl_FrontFacing)) : front_color;
    result = mix(output_color(vec4(color, 1.0)), ink, bvec4(is_inked));
}
