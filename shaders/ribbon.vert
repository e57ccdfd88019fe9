#version 450
// Widens each segment of a line into a rectangle of two triangles, with room for a round cap at each end.
//
// The variant SHORT is for segments of a few pixels. It finds the depth to test here, once for the
// whole segment, and ribbon.frag then need not. SHORT + MULTISAMPLED reads a multisampled snapshot.

#include "interface.glsl"
#include "color.glsl"
#include "line_visibility.glsl"
#include "segments.glsl"

layout(location = 0) flat out vec4 start;
layout(location = 1) flat out vec4 end;
layout(location = 2) flat out vec4 color;
// With OWN_COLOR, `color` is that of the start. Both are then linear, for ribbon.frag to blend.
layout(location = 3) flat out vec4 end_color;

vec4 color_of(uvec4 line_end) {
    vec4 encoded = unpackUnorm4x8(line_end.w);
    return vec4(from_srgb(encoded.rgb), encoded.a);
}

void main() {
    int segment = gl_VertexIndex / 4;
    uvec4 first = segment_ends[2 * segment], second = segment_ends[2 * segment + 1];
    vec4 a = place_of(first), b = place_of(second);
    start = a;
    end = b;
    color = OWN_COLOR ? color_of(first) : output_color(pass.paint);
    if (OWN_COLOR) end_color = color_of(second);

    gl_Position = corner_around(a.xy, b.xy, pass.width / 2.0);
#ifdef SHORT
    gl_Position.z = ribbon_depth(a, b, 0.5);
#endif
}
