// What every shader gets from the host. src/gpu/interface.rs holds the twins, in the same order.

const uint MAX_LIGHTS = 8;

// One of these for each pass.
layout(set = 0, binding = 0, std140) uniform PassBlock {
    mat4 clip_from_eye;
    mat4 world_from_eye;      // for directions only
    mat4 cube_from_eye;       // of a projector: what it reaches lies from 0 to 1
    vec4 toward_projector;    // in eye space
    vec4 clip_plane;          // in eye space
    vec4 paint;               // the pass's one colour, if it has one
    vec4 depth_coefficients;  // depth is (x * distance + y) / (z * distance + w)
    vec4 projection;          // of a w-buffer: the rasterizer's depth is x + y / distance; else zero
    vec4 up;                  // the way to the sky, in eye space
    vec4 lights[MAX_LIGHTS];  // in eye space: a position with w = 1, or the way to the light with w = 0
    vec4 light_shares[MAX_LIGHTS / 4];
    ivec4 area;               // a dilation's area, or else the scissor: left, top, right, bottom
    vec2 image_size;
    vec2 depth_range;
    vec2 cascade;             // the distances along the view axis that the shadow map is for
    float bias_constant;
    float bias_slope;
    float bias_clamp;
    float depth_step;         // of a fixed-point buffer; 0 for floating point
    float coarse_steps;       // of the buffer that is imitated; 0 for none
    float far_depth;          // 1, or 0 in a reversed buffer
    float triangle_depth;     // of the full-screen triangle
    float opacity;
    float pixel_size;         // how wide a pixel is where the clip-space w is 1
    float width;              // of a ribbon, a wire or hatching, or the radius of a dilation, in pixels
    float ribbon_dash;
    float ribbon_setback;
    float farthest_mark;      // no marked surface lies farther along the view axis
    uint marked_bits;         // the stencil bits that a dilation grows
    bool peel_keeps_ties;     // peeling also keeps what lies exactly at the snapshot's depth
    float normal_offset;      // how far a point is lifted before it is looked up in the shadow map
    bool shades_itself;       // a surface that is turned away from the light is in shadow
} pass;

// Specialization constants. The driver compiles each pipeline with these fixed, and drops the
// branches that are not taken.
layout(constant_id = 0) const bool OWN_COLOR = false;     // paint the object's material, and not pass.paint
layout(constant_id = 1) const bool WRITES_NORMALS = false;  // the G-buffer has normals, and not only ids
layout(constant_id = 2) const bool BLENDED = false;
layout(constant_id = 3) const bool TEXTURED = false;
layout(constant_id = 4) const bool VERTEX_COLORS = false;
layout(constant_id = 5) const bool TRANSLUCENT = false;
layout(constant_id = 6) const bool CUTOUT = false;
layout(constant_id = 7) const bool HATCHED = false;
layout(constant_id = 8) const uint LIGHT_COUNT = 0;       // 0 for an unlit surface
layout(constant_id = 9) const bool LAMPS = false;         // some light has a position
layout(constant_id = 10) const bool TWO_SIDED = false;    // back faces are drawn, and need their own light
layout(constant_id = 11) const bool OWN_DEPTH = false;    // the rasterizer's depth will not do
layout(constant_id = 12) const int SAMPLES = 1;
layout(constant_id = 13) const bool ENCODE_SRGB = false;  // see src/gpu/lavapipe/srgb.rs
layout(constant_id = 14) const bool SCISSOR_IN_SHADER = false;  // see src/gpu/profile.rs
layout(constant_id = 15) const int REACH = 1;             // a dilation's radius, rounded up
layout(constant_id = 16) const bool EMISSION_TEXTURED = false;
layout(constant_id = 17) const bool MIRRORED_SAMPLES = false;   // see src/gpu/profile.rs
layout(constant_id = 18) const bool DISCS = false;              // the draw is of points

// Like normalize(), but a zero vector stays zero and does not become NaN.
vec3 unit(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-30));
}
