#version 450
// For a pass that throws an image onto a mesh: a decal, or a shadow map. The fragment shader needs only to know
// where each fragment is, and which way it faces.

#define HAS_POINT_SIZE
#include "interface.glsl"
#include "mesh_vertex.glsl"
#include "disc.glsl"

layout(location = 0) out vec3 eye_position;
layout(location = 1) out vec3 eye_normal;
layout(location = 2) flat out vec4 base_color;
layout(location = 3) flat out float disc_radius;

void main() {
    eye_position = place_vertex();
    base_color = instance_color;
    gl_PointSize = 1.0;
    if (DISCS) {
        // A point with no normal takes the image from any side.
        eye_normal = normal == vec3(0.0) ? pass.toward_projector.xyz : seen_normal(eye_position);
        disc_radius = placed_radius();
        size_disc();
    } else {
        eye_normal = unit(normal * normal_matrix);
    }
}
