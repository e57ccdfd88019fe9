#version 450
// Puts a point of one pixel on the centre of its pixel. It is a plan::Dot.

#include "interface.glsl"

layout(location = 0) in uvec2 pixel;
layout(location = 1) in uint in_samples;
layout(location = 2) in vec4 in_color;

layout(location = 0) flat out vec4 color;
layout(location = 1) flat out uint samples;
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };

void main() {
    gl_Position = vec4(2.0 * (vec2(pixel) + 0.5) / pass.image_size - 1.0, 0.5, 1.0);
    gl_PointSize = 1.0;
    color = in_color;
    samples = in_samples;
}
