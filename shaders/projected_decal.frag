#version 450
// Paints a decal on the fragments of its base that lie inside the decal's box and face it.

#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_fragment.glsl"
#include "projector.glsl"

layout(set = 1, binding = 0) uniform sampler2D base_color_texture;

layout(location = 0) out vec4 result;

// A surface may lie exactly in a side of the box, or run exactly along its axis. Rounding must not speckle it.
const float SLACK = 1e-4;

// One bit for each sample that lies in the box, on a surface that faces the projector.
int painted_samples(vec3 in_box, vec3 box_across, vec3 box_down, vec3 normal) {
    vec3 normal_across = dFdx(normal), normal_down = dFdy(normal);
    vec2 from = place_of_inputs();
    int painted = 0;
    for (int i = 0; i < SAMPLES; i++) {
        vec3 from_middle = abs(at_sample(i, from, in_box, box_across, box_down) - 0.5);
        float facing = dot(at_sample(i, from, normal, normal_across, normal_down), pass.toward_projector.xyz);
        if (all(lessThanEqual(from_middle, vec3(0.5 + SLACK))) && facing >= SLACK) painted |= 1 << i;
    }
    return painted;
}

void main() {
    // Derivatives need the neighbouring fragments, so they come before any discard.
    vec3 in_box = projected(eye_position), normal = seen_normal();
    vec3 across = dFdx(in_box), down = dFdy(in_box);
    int painted = painted_samples(in_box, across, down, normal);
    if (painted == 0 || (DISCS && is_outside_disc())) discard;
    gl_SampleMask[0] = painted;

    // A pixel on the edge may have its centre outside the box, where the texture would begin again.
    vec2 uv = clamp(in_box.xy, 0.0, 1.0);
    vec4 color = TEXTURED ? base_color * textureGrad(base_color_texture, uv, across.xy, down.xy) : base_color;
    test_fragment();
    if (LIGHT_COUNT > 0) color.rgb *= brightness(eye_position, normal);
    result = output_material(color);
}
