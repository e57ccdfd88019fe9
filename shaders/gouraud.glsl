// What the vertex shaders that light a whole colour share. It needs lighting.glsl and mesh_vertex.glsl.

// The instance's colour under the lights, plus what it gives off by itself. A surface with no lights is unlit.
vec3 lit_color(vec3 position, vec3 normal) {
    return instance_color.rgb * (LIGHT_COUNT > 0 ? brightness(position, normal) : 1.0) + instance_emission;
}
