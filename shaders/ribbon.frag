#version 450
// A wide line sticks into the faces beside it, so testing each fragment's own depth eats into it,
// and a bias large enough to stop that lets hidden lines through. Here the whole width shares the
// fate of the nearest point on the centre line, where the bias need only cover rounding.

#include "interface.glsl"
#include "color.glsl"
#include "depth.glsl"

layout(location = 0) flat in vec4 start;
layout(location = 1) flat in vec4 end;
#ifndef NO_COLOR
layout(location = 0) out vec4 result;
#endif

#ifdef MULTISAMPLED
// Where sample 0 lies in the standard patterns.
vec2 first_sample() {
    return SAMPLES == 2 ? vec2(0.75) : SAMPLES == 4 ? vec2(0.375, 0.125)
         : SAMPLES == 8 ? vec2(0.5625, 0.3125) : vec2(0.5625);
}
#else
vec2 first_sample() { return vec2(0.5); }
#endif

float stored(vec2 texel) {
    return farness(texelFetch(snapshot, ivec2(clamp(texel, vec2(0.0), pass.image_size - 1.0)), 0).r);
}

// Whether a point is no farther than the scene there. `pixel_depth` is the depth that a surface at
// 45 degrees gains across one pixel.
bool shows(vec2 point, float depth, float pixel_depth) {
    if (pass.bias_slope == 0.0) return farness(depth) <= stored(floor(point));
    float biased = farness(depth + pass.bias_constant * step_at(depth) + pass.bias_slope * pixel_depth);
    vec2 at = point - first_sample();
    for (int i = 0; i < 4; i++) {
        // The point lies between four samples. Follow the surface from each, along its own slope:
        // that is exact for a plane at any angle, and for both walls of a crease.
        vec2 corner = vec2(i & 1, i >> 1), texel = floor(at) + corner, outward = 2.0 * corner - 1.0;
        float here = stored(texel);
        vec2 slope = here - vec2(stored(texel + vec2(outward.x, 0.0)), stored(texel + vec2(0.0, outward.y)));
        // A slope that is measured across a silhouette means nothing, so trust it only so far.
        float change = clamp(dot(slope, abs(at - texel)), -16.0 * pixel_depth, 3.0 * pixel_depth);
        if (biased <= here + change) return true;
    }
    return false;
}

// Dashes are fixed to the image and not to the segment, so they run on along a curve of many
// short segments, and lines that coincide do not fill each other's gaps.
bool in_gap(vec2 point, vec2 along) {
    vec2 size = abs(along);
    vec2 axis = size.y < 0.414 * size.x ? vec2(1.0, 0.0) : size.x < 0.414 * size.y ? vec2(0.0, 1.0)
              : vec2(0.707, 0.707 * sign(along.x * along.y));
    return fract(dot(point, axis) / pass.ribbon_dash) > 0.6;
}

void main() {
    vec2 along = end.xy - start.xy;
    float unclamped = dot(gl_FragCoord.xy - start.xy, along) / dot(along, along);
    float t = clamp(unclamped, 0.0, 1.0);
    vec2 point = start.xy + t * along;
    if (t != unclamped && distance(point, gl_FragCoord.xy) > pass.ribbon_width / 2.0) discard;
    if (pass.ribbon_dash > 0.0 && in_gap(point, along)) discard;

    // It is 1/w that varies evenly across the image.
    float w = 1.0 / mix(1.0 / start.w, 1.0 / end.w, t);
    float away = w * mix(start.z / start.w, end.z / end.w, t), pixel = w * pass.pixel_size;
    if (OWN_DEPTH) {
        gl_FragDepth = clamp(depth_at(away + pass.ribbon_setback * pixel), 0.0, 1.0);
    } else {
        // The verdict goes to the depth test as the near or the far plane, so that a pass can
        // choose the visible parts or the hidden ones by its comparison.
        float depth = depth_at(away);
        bool visible = shows(point, depth, abs(depth_at(away + pixel) - depth));
        gl_FragDepth = visible ? 1.0 - pass.far_depth : pass.far_depth;
    }
#ifndef NO_COLOR
    result = finished(pass.paint);
#endif
}
