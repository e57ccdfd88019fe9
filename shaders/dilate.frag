#version 450
// The second half of a separable distance transform. row_distances.frag has found the nearest mark in
// each row, so the nearest of all is among one candidate for each row above and below. Pixels that lie
// within pass.width of it are painted, unless they show something well in front of the marked surface.
//
// The variant MULTISAMPLED reads a snapshot that has several samples in each pixel.

#include "interface.glsl"
#include "depth.glsl"

layout(set = 3, binding = 0) uniform sampler2D row_distances;

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 result;

// A surface that touches the marked one, such as the floor under it, comes nearer across the band. It
// still counts as touching if it comes no nearer than this many pixels' worth for each pixel of width.
const float STEEPEST = 16.0;

// The depth of the nearest surface that the band around a surface of this depth may cover.
float nearest_covered(float marked_depth) {
    // A translucent surface has stored no depth, so that of something behind it may have been found.
    float away = min(distance_at(marked_depth), pass.farthest_mark);
    float pixel = pass.pixel_size * (pass.clip_from_eye * vec4(0.0, 0.0, -away, 1.0)).w;
    return depth_at(max(away - STEEPEST * (pass.width + 1.0) * pixel, 1e-6 * away));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), found = pixel;
    float nearest = 1e4;
    for (int rows = -REACH; rows <= REACH; rows++) {
        ivec2 candidate = clamp(pixel + ivec2(0, rows), pass.area.xy, pass.area.zw - 1);
        float in_row = texelFetch(row_distances, candidate, 0).x;
        // The edge of a wholly marked pixel is half a pixel nearer than its centre.
        float distance = length(vec2(floor(in_row), rows)) + fract(in_row) - 0.5;
        found = distance < nearest ? candidate : found;
        nearest = min(nearest, distance);
    }

    // The band's outer edge crosses this pixel where the share is between 0 and 1. Covering that
    // share of the samples smooths the edge, as MSAA does a triangle's.
    float share = clamp(pass.width - nearest + 0.5, 0.0, 1.0);
    int covered = (1 << int(share * float(SAMPLES) + 0.5)) - 1;

    float limit = farness(nearest_covered(texelFetch(row_distances, found, 0).y)) - 2.0 * pass.depth_step;
    for (int i = 0; i < SAMPLES; i++) {
        if (farness(texelFetch(snapshot, pixel, i).r) < limit) covered &= ~(1 << i);
    }
    if (covered == 0) discard;
#ifdef MULTISAMPLED
    gl_SampleMask[0] = covered;
#endif
    result = color;
}
