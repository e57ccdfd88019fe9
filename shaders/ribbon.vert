#version 450
// Widens each segment into a rectangle of two triangles, with room for a round cap at each end.

#define RIBBONS
#include "interface.glsl"
#include "color.glsl"
#include "depth.glsl"
#include "sight.glsl"

layout(location = 0) flat out vec4 start;
layout(location = 1) flat out vec4 end;
layout(location = 2) flat out vec4 flat_color;

// Left to its default, this block declares a cull distance, which puts lavapipe on its slow path.
out gl_PerVertex { vec4 gl_Position; };

void main() {
    int segment = gl_VertexIndex / 4, corner = gl_VertexIndex % 4;
    vec4 a = segment_ends[2 * segment], b = segment_ends[2 * segment + 1];
    start = a;
    end = b;
    flat_color = finished(pass.paint);

    vec2 along = normalize(b.xy - a.xy), right = vec2(-along.y, along.x);
    float radius = pass.ribbon_width / 2.0;
    vec2 pixel = corner >= 2 ? b.xy + radius * along : a.xy - radius * along;
    pixel += (corner % 2 == 0 ? radius : -pass.ribbon_left) * right;
    gl_Position = vec4(2.0 * pixel / pass.image_size - 1.0, 0.5, 1.0);
#ifdef SHORT
    // One depth serves a short segment. That keeps the early tests, and is much less work.
    gl_Position.z = ribbon_depth(a, b, 0.5);
#endif
}
