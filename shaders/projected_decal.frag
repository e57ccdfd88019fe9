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

void main() {
    // Derivatives need the neighbouring fragments, so the texture comes before any discard.
    vec3 in_box = projected(eye_position), normal = seen_normal();
    vec4 color = TEXTURED ? base_color * texture(base_color_texture, in_box.xy) : base_color;
    bool is_inside = all(lessThanEqual(abs(in_box - 0.5), vec3(0.5 + SLACK)));
    bool faces_projector = dot(normal, pass.toward_projector.xyz) >= SLACK;
    if (!is_inside || !faces_projector || (DISCS && is_outside_disc())) discard;
    test_fragment();
    if (LIGHT_COUNT > 0) color.rgb *= brightness(eye_position, normal);
    result = output_material(color);
}
