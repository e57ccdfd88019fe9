#version 450
// For a mesh in one colour: an unlit one, an id, a shadow. A pass that writes only depth or stencil
// uses this too, with no fragment shader at all.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_vertex.glsl"

// The four bytes of the id, as fractions. They pass through a UNORM attachment unchanged.
layout(location = 6) in vec4 instance_id;

layout(location = 0) flat out vec4 color;

void main() {
    place_vertex();
    vec4 own = instance_color + vec4(instance_emission, 0.0);
    color = ID_COLOR ? instance_id : OWN_COLOR ? output_material(own) : output_color(pass.paint);
}
