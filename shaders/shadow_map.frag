#version 450
// Darkens the fragments that the light does not reach: those that lie behind the depth in the shadow map.

#include "interface.glsl"
#include "color.glsl"
#include "mesh_fragment.glsl"
#include "projector.glsl"

// Given a depth, a shadow sampler returns the share of the texels nearby that are no nearer to the light.
layout(set = 2, binding = 0) uniform sampler2DShadow shadow_map;

layout(location = 0) out vec4 result;

// The point to look up. A texel's depth is that of its centre, so on a slope it may lie above this fragment.
// Lifting the point along the face's normal, by more the steeper the light falls, keeps it out of its own shadow.
vec3 lifted(vec3 normal, vec3 across, vec3 down) {
    vec3 to_light = pass.toward_projector.xyz;
    // The discs of a cloud overlap, and each has one depth.
    if (DISCS) return eye_position + 1.5 * disc_radius * (normal + to_light) * sign(pass.normal_offset);
    vec3 face = unit(cross(unit(across), unit(down)));
    face = faceforward(face, -normal, face);
    return eye_position + face * (pass.normal_offset * length(cross(face, to_light)));
}

float lit_at(vec3 point, vec3 normal) {
    // The map cannot tell the two sides of a thin surface apart, but its normal can. A face that the light
    // runs along is lit.
    if (pass.shades_itself && dot(normal, pass.toward_projector.xyz) < -1e-4) return 0.0;
    vec3 in_map = projected(point);
    // A point past the map's far plane is behind every caster, but not behind an empty texel.
    return textureLod(shadow_map, vec3(in_map.xy, min(in_map.z, 1.0)), 0.0);
}

void main() {
    // The surface's steps from this pixel to the next. Derivatives must come before any discard.
    vec3 normal = seen_normal(), across = dFdx(eye_position), down = dFdy(eye_position);
    vec3 normal_across = dFdx(normal), normal_down = dFdy(normal);
    bool in_cascade = -eye_position.z >= pass.cascade.x && -eye_position.z < pass.cascade.y;
    if (!in_cascade || (DISCS && is_outside_disc())) discard;

    // A texel is often finer than a pixel, so one lookup would leave jagged edges. Each sample of the fragment gets its own.
    vec3 point = lifted(normal, across, down);
    vec2 from = place_of_inputs();
    float dark = 0.0, covered = 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        float is_covered = SAMPLES == 1 ? 1.0 : float(gl_SampleMaskIn[0] >> i & 1);
        float lit = lit_at(at_sample(i, from, point, across, down), at_sample(i, from, normal, normal_across, normal_down));
        dark += is_covered * (1.0 - lit);
        covered += is_covered;
    }
    if (dark == 0.0) discard;
    test_fragment();
    result = output_color(pass.paint) * (dark / covered);
}
