#version 450
// One triangle that covers the image. It needs no vertex buffer.

#include "interface.glsl"
#include "color.glsl"

layout(location = 0) flat out vec4 flat_color;

void main() {
    vec2 corner = vec2(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0);
    gl_Position = vec4(corner, pass.backdrop_depth, 1.0);
    flat_color = finished(pass.paint);
}
