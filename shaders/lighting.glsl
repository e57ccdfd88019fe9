// Matte surfaces under a sky and a few white lights.

float brightness(vec3 position, vec3 normal) {
    float sum = 0.2 + 0.1 * dot(normal, pass.up.xyz);
    for (uint i = 0; i < LIGHT_COUNT; i++) {
        vec3 to_light = pass.lights[i].xyz;
        if (LAMPS) to_light = normalize(to_light - position * pass.lights[i].w);
        sum += pass.light_shares[i / 4][i % 4] * max(dot(normal, to_light), 0.0);
    }
    return sum;
}
