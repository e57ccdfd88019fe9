// All that the host hands to the shaders. src/gpu/interface.rs holds the twins, in the same order.

const uint MAX_LIGHTS = 8;

layout(set = 0, binding = 0, std140) uniform PassBlock {
    mat4 clip_from_eye;
    vec4 clip_plane;
    vec4 paint;
    vec4 veil;           // multiplied by its alpha
    vec4 depth_coefficients;
    vec4 projection;     // of a w-buffer: the rasterizer's depth is x + y / distance; else zero
    vec4 up;
    vec4 lights[MAX_LIGHTS];
    vec4 light_shares[MAX_LIGHTS / 4];
    vec2 image_size;
    vec2 depth_range;
    vec4 scissor;        // left, top, right, bottom
    float bias_constant;
    float bias_slope;
    float bias_clamp;
    float depth_step;    // of a fixed-point buffer; 0 for floating point
    float coarse_steps;  // of the buffer that is imitated; 0 for none
    float far_depth;
    float backdrop_depth;
    float opacity;
    float pixel_size;
    float ribbon_width;
    float ribbon_left;   // how far it reaches to the left of its centre line
    float ribbon_dash;
    float ribbon_setback;
} pass;

#ifdef RIBBONS
// Two ends for each of the SEGMENTS_PER_DRAW in src/gpu/stream.rs.
layout(set = 0, binding = 1, std140) uniform Segments { vec4 segment_ends[1024]; };
#endif

layout(set = 1, binding = 0) uniform sampler2D base_color;

#ifdef MULTISAMPLED
layout(set = 2, binding = 0) uniform sampler2DMS snapshot;
#else
layout(set = 2, binding = 0) uniform sampler2D snapshot;
#endif

// The driver compiles each pipeline with these fixed, and drops the branches that are not taken.
layout(constant_id = 0) const bool OWN_COLOR = false;
layout(constant_id = 1) const bool ID_COLOR = false;
layout(constant_id = 2) const bool PREMULTIPLY = false;
layout(constant_id = 3) const bool TEXTURED = false;
layout(constant_id = 4) const bool VERTEX_COLORS = false;
layout(constant_id = 5) const bool TRANSLUCENT = false;
layout(constant_id = 6) const bool CUTOUT = false;
layout(constant_id = 7) const bool HATCHED = false;
layout(constant_id = 8) const uint LIGHT_COUNT = 0;
layout(constant_id = 9) const bool LAMPS = false;
layout(constant_id = 10) const bool TWO_SIDED = false;
layout(constant_id = 11) const bool OWN_DEPTH = false;
layout(constant_id = 12) const int SAMPLES = 1;
layout(constant_id = 13) const bool ENCODE = false;
layout(constant_id = 14) const bool STRICT_SCISSOR = false;
layout(constant_id = 15) const bool VEILED = false;
layout(constant_id = 16) const bool SUNLIT = false;  // there are lights, and none is a lamp
layout(constant_id = 17) const bool SHADED = false;  // the colour varies across a triangle
