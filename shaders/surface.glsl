// What surface.vert hands to surface.frag. VARYING is `out` in one and `in` in the other.

layout(location = 0) flat VARYING vec4 tint;
layout(location = 1) VARYING vec2 light;  // on the front, and on the back
layout(location = 2) VARYING vec2 uv;
layout(location = 3) VARYING vec4 vertex_color;
layout(location = 4) VARYING vec3 eye_position;
layout(location = 5) VARYING vec3 eye_normal;
layout(location = 6) flat VARYING vec4 id;
layout(location = 7) flat VARYING vec2 cutoff_and_slant;
