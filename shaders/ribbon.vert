#version 450
// Widens each segment of a line into a rectangle of two triangles, with room for a round cap at each end.
//
// The variant SHORT is for segments of a few pixels. It finds the depth to test here, once for the
// whole segment, and ribbon.frag then need not. SHORT + MULTISAMPLED reads a multisampled snapshot.

#include "interface.glsl"
#include "color.glsl"
#include "line_visibility.glsl"

// Two ends for each of the SEGMENTS_PER_DRAW in src/gpu/upload_buffer.rs. An end holds its column
// and row, its distance along the view axis, and its colour: it is a plan::LineEnd.
layout(set = 0, binding = 1, std140) uniform Segments { uvec4 segment_ends[1024]; };

layout(location = 0) flat out vec4 start;
layout(location = 1) flat out vec4 end;
layout(location = 2) flat out vec4 color;
// With OWN_COLOR, `color` is that of the start. Both are then linear, for ribbon.frag to blend.
layout(location = 3) flat out vec4 end_color;

// Left to its default, this block declares a cull distance, which puts lavapipe on its slow path.
out gl_PerVertex { vec4 gl_Position; };

// The column, the row, the distance and the clip-space w of an end.
vec4 place_of(uvec4 line_end) {
    vec3 place = uintBitsToFloat(line_end.xyz);
    return vec4(place, pass.clip_from_eye[3][3] - pass.clip_from_eye[2][3] * place.z);
}

vec4 color_of(uvec4 line_end) {
    vec4 encoded = unpackUnorm4x8(line_end.w);
    return vec4(from_srgb(encoded.rgb), encoded.a);
}

void main() {
    int segment = gl_VertexIndex / 4, corner = gl_VertexIndex % 4;
    uvec4 first = segment_ends[2 * segment], second = segment_ends[2 * segment + 1];
    vec4 a = place_of(first), b = place_of(second);
    start = a;
    end = b;
    color = OWN_COLOR ? color_of(first) : output_color(pass.paint);
    if (OWN_COLOR) end_color = color_of(second);

    vec2 along = normalize(b.xy - a.xy), right = vec2(-along.y, along.x);
    float radius = pass.width / 2.0;
    vec2 pixel = corner >= 2 ? b.xy + radius * along : a.xy - radius * along;
    pixel += (corner % 2 == 0 ? radius : -radius) * right;
    gl_Position = vec4(2.0 * pixel / pass.image_size - 1.0, 0.5, 1.0);
#ifdef SHORT
    gl_Position.z = ribbon_depth(a, b, 0.5);
#endif
}
