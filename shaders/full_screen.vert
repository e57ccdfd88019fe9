#version 450
// One triangle that covers the image. It needs no vertex buffer: its corners come from their indices.

#include "interface.glsl"
#include "color.glsl"

layout(location = 0) flat out vec4 color;
#ifdef G_BUFFER
layout(location = 8) flat out float id;
layout(location = 9) out vec3 world_normal;
#endif

out gl_PerVertex { vec4 gl_Position; };

void main() {
    vec2 corner = vec2(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0);
    gl_Position = vec4(corner, pass.triangle_depth, 1.0);
    color = output_color(pass.paint);
#ifdef G_BUFFER
    // It is the background, and no object.
    id = 0.0;
    world_normal = vec3(0.0);
#endif
}
