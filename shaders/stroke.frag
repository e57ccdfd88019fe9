#version 450
// Joins, dashes and smooths one segment of a drawing's stroke, and finds the depth to test.
//
// Four samples give an edge only five shades, and a line then looks twisted like a rope. So under MSAA the shader works
// out how much of the pixel the stroke covers, and blends by that. The variant MULTISAMPLED is for that case.

#include "interface.glsl"
#include "color.glsl"
#include "line_visibility.glsl"

layout(location = 0) flat in vec4 start;
layout(location = 1) flat in vec4 end;
layout(location = 2) flat in vec4 joints;
layout(location = 3) flat in float dash_offset;
layout(location = 0) out vec4 result;

// Of a dash and its gap. It is `Ribbons::DASH_SHARE`.
const float DASH_SHARE = 0.6;

// How much of a pixel lies in a band of this width, if its centre is this far from the band's middle.
float coverage(float width, float off_middle) {
    float inside = width / 2.0 - off_middle;
    return SAMPLES > 1 ? clamp(inside + 0.5, 0.0, min(width, 1.0)) : float(inside >= 0.0);
}

void main() {
    // Two neighbours part along the line that halves their joint. Each pixel then belongs to one, and is blended once.
    vec2 from_start = gl_FragCoord.xy - start.xy, from_end = gl_FragCoord.xy - end.xy;
    if (dot(from_start, joints.xy) < 0.0 || (joints.zw != vec2(0.0) && dot(from_end, joints.zw) >= 0.0)) discard;

    vec2 along = end.xy - start.xy;
    float unclamped = dot(from_start, along) / dot(along, along), t = clamp(unclamped, 0.0, 1.0);
    // With one sample the rectangle's own sides are the stroke's, and the rasterizer settles the pixels that lie on them.
    float covered = SAMPLES == 1 && t == unclamped ? 1.0 : coverage(pass.width, distance(from_start, t * along));
    if (pass.ribbon_dash > 0.0) {
        float in_periods = (dash_offset + unclamped * length(along)) / pass.ribbon_dash - DASH_SHARE / 2.0;
        covered *= coverage(DASH_SHARE * pass.ribbon_dash, abs(in_periods - round(in_periods)) * pass.ribbon_dash);
    }
    if (covered == 0.0) discard;

    gl_FragDepth = ribbon_depth(start, end, t);
    // Blending is in linear light, where half of black on white looks far lighter than grey, and lines would look thin.
    // So coverage is bent to suit the ink, as a renderer of text does.
    bool is_dark = dot(pass.paint.rgb, vec3(0.21, 0.72, 0.07)) < 0.18;
    float weight = is_dark ? covered * (2.0 - covered) : covered * covered;
    result = output_color(vec4(pass.paint.rgb, pass.paint.a * weight));
}
