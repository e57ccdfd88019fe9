#version 450
// For a mesh in one colour: an unlit one, or a shadow. A pass that writes only depth or stencil
// uses this too, with no fragment shader at all.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_vertex.glsl"

layout(location = 0) flat out vec4 color;

void main() {
    place_vertex();
    vec4 own = instance_color + vec4(instance_emission, 0.0);
    color = OWN_COLOR ? output_material(own) : output_color(pass.paint);
}
