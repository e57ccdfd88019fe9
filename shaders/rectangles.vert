#version 450
// One rectangle of pixels for each instance, as a strip of two triangles.

#include "interface.glsl"
#include "color.glsl"

layout(location = 0) in uvec4 rectangle;  // left, top, right, bottom

layout(location = 0) flat out vec4 color;

out gl_PerVertex { vec4 gl_Position; };

void main() {
    vec2 corner = vec2(gl_VertexIndex % 2 == 0 ? rectangle.x : rectangle.z, gl_VertexIndex < 2 ? rectangle.y : rectangle.w);
    gl_Position = vec4(2.0 * corner / pass.image_size - 1.0, 0.0, 1.0);
    color = output_color(pass.paint);
}
