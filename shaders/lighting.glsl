// Matte (Lambertian) surfaces under a sky and a few white lights. All vectors are in eye space.

// How much of a surface's colour shows. The sky gives more ambient light than the ground.
float brightness(vec3 position, vec3 normal) {
    float sum = 0.2 + 0.1 * dot(normal, pass.up.xyz);
    for (uint i = 0; i < LIGHT_COUNT; i++) {
        vec3 to_light = pass.lights[i].xyz;
        if (LAMPS) to_light = normalize(to_light - position * pass.lights[i].w);
        sum += pass.light_shares[i / 4][i % 4] * max(dot(normal, to_light), 0.0);
    }
    return sum;
}
