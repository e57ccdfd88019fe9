// What surface.vert hands to surface.frag. VARYING is `out` in one and `in` in the other.
//
// lavapipe sets up every varying that is declared, for every triangle, even if a constant switches
// its use off. So a variant declares only its own. The rest are plain variables that nothing uses.
// `shader_code` in src/gpu/pipeline.rs derives these macros from the constants, so the two agree.

#ifdef FRONT
layout(location = 0) VARYING vec4 front;  // the instance's colour times its light
vec4 flat_color;
#else
layout(location = 0) flat VARYING vec4 flat_color;  // the result, if it is the same all over
vec4 front;
#endif

#ifdef BACK
layout(location = 1) VARYING vec3 back;
#else
vec3 back;
#endif

#ifdef DETAILS
layout(location = 2) VARYING vec2 uv;
layout(location = 3) VARYING vec4 vertex_color;
layout(location = 4) VARYING vec3 eye_position;
layout(location = 5) VARYING vec3 eye_normal;
layout(location = 6) flat VARYING vec4 tint;   // the instance's colour, where vertices are not lit
layout(location = 7) flat VARYING vec2 cutoff_and_slant;
#else
vec2 uv, cutoff_and_slant;
vec3 eye_position, eye_normal;
vec4 vertex_color, tint;
#endif
