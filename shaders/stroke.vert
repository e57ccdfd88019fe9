#version 450
// Widens each segment of a drawing's stroke into a rectangle, and unpacks how it is joined to its neighbours.

#include "interface.glsl"
#include "segments.glsl"

layout(location = 0) flat out vec4 start;
layout(location = 1) flat out vec4 end;
// The line's direction at the start and at the end, or zero where no neighbour follows.
layout(location = 2) flat out vec4 joints;
// How far along its dashes the start lies, in pixels.
layout(location = 3) flat out float dash_offset;

vec2 direction_at(uvec4 line_end) {
    float angle = radians(360.0) * unpackUnorm2x16(line_end.w).x;
    return angle == 0.0 ? vec2(0.0) : vec2(cos(angle), sin(angle));
}

void main() {
    int segment = gl_VertexIndex / 4;
    uvec4 first = segment_ends[2 * segment], second = segment_ends[2 * segment + 1];
    vec4 a = place_of(first), b = place_of(second);
    start = a;
    end = b;
    joints = vec4(direction_at(first), direction_at(second));
    dash_offset = pass.ribbon_dash * unpackUnorm2x16(first.w).y;
    // A smoothed edge fades over half a pixel more, and the rectangle must cover every sample of those pixels.
    gl_Position = corner_around(a.xy, b.xy, pass.width / 2.0 + (SAMPLES > 1 ? 1.25 : 0.0));
}
