#version 450
// Rounds the ends of a ribbon, and finds the depth to test.
//
// In the variant SHORT, ribbon.vert has found the depth already, which keeps the early depth test.
// The variant MULTISAMPLED reads a snapshot that has several samples in each pixel.

#include "interface.glsl"
#include "color.glsl"
#include "line_visibility.glsl"

layout(location = 0) flat in vec4 start;
layout(location = 1) flat in vec4 end;
layout(location = 2) flat in vec4 color;
layout(location = 3) flat in vec4 end_color;
layout(location = 0) out vec4 result;

void main() {
    vec2 along = end.xy - start.xy;
    float unclamped = dot(gl_FragCoord.xy - start.xy, along) / dot(along, along);
    float t = clamp(unclamped, 0.0, 1.0);
    vec2 point = start.xy + t * along;
    vec2 diameter = 2.0 * (gl_FragCoord.xy - point);
    if (t != unclamped && dot(diameter, diameter) > pass.width * pass.width) discard;

#ifndef SHORT
    gl_FragDepth = ribbon_depth(start, end, t);
#endif
    // A share of the way across the image is another share of the way in space.
    float in_space = t * start.w / mix(end.w, start.w, t);
    result = OWN_COLOR ? output_color(mix(color, end_color, in_space)) : color;
}
