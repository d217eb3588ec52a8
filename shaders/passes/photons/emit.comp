// Starts a batch of photons at the lights, toward the targets.
#include "lib/volumes/tracking.glsl"
#include "passes/photons/photon.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint chooseNearTarget(vec3 position, float lightRadius, float u, out Cone cone) {
    float total = 0.0;
    uint chosen = 0u;
    for (uint target = 0u; target < integrator.photons.targetCount; target++) {
        Cone candidate = coneToward(target, position, lightRadius);
        total += candidate.weight;
        if (target == 0u || choose(u, candidate.weight / total)) {
            cone = candidate;
            chosen = target;
        }
    }
    return chosen;
}

// Each of these aims the photon, and returns its flux were it the only one.
vec3 leavePoint(inout Photon photon, Emitter emitter, Sampler source) {
    vec2 choice = stratified(source, FOR_ROULETTE, 0u), u = stratified(source, FOR_BOUNCE, 0u);
    float radius = emitter.c.x, spot = spotHeight(emitter);
    Cone cone;
    photon.component = 2u * chooseNearTarget(emitter.a, radius, choice.x, cone);
    if (spot > 0.0 && choice.y < 0.5) cone = Cone(emitter.b, spot, 0.0);
    vec3 direction = normalize(basisAround(cone.axis) * toCap(u, cone.height));
    vec3 origin =
        emitter.a + radius * (basisAround(direction) * toCosineHemisphere(stratified(source, FOR_LENS, 0u)));
    photon.ray = Ray(origin, 0.0, direction, INFINITE);
    return emitter.light * spotFalloff(emitter, direction) /
           directionPdf(emitter, emitter.a, direction, 0.25 / PI);
}

vec3 leaveArea(inout Photon photon, Emitter emitter, Sampler source, vec2 place) {
    vec2 choice = stratified(source, FOR_ROULETTE, 0u), u = stratified(source, FOR_BOUNCE, 0u);
    ShapePoint point = pointOnShape(primitiveOf(emitter), shapeOf(emitter), place);
    bool isTwoSided = (emitter.kind & EMITTER_TWO_SIDED) != 0u;
    Cone cone;
    photon.component = 2u * chooseNearTarget(point.position, 0.0, choice.x, cone);
    vec3 direction = basisAround(cone.axis) * toCap(u, cone.height);
    if (cone.height == 2.0)
        direction =
            basisAround(isTwoSided && choice.y < 0.5 ? -point.normal : point.normal) * toCosineHemisphere(u);
    direction = normalize(direction);
    float cosine = dot(direction, point.normal);
    float pdf = point.pdf *
                directionPdf(emitter, point.position, direction, abs(cosine) / (isTwoSided ? 2.0 * PI : PI));
    photon.ray =
        Ray(point.position + sign(cosine) * point.rayOffset * point.normal, 0.0, direction, INFINITE);
    return emittedAt(emitter, point.place, cosine > 0.0) * abs(cosine) / pdf;
}

vec3 leaveNearLight(inout Photon photon, Sampler source, vec2 u) {
    float probability, spare = independent(source, FOR_DIGITS, 0u);
    uint index = chooseEmitter(eye(), FOR_PHOTONS, u.x, spare, probability);
    if (index == NONE) return vec3(0.0);
    Emitter emitter = loadEmitter(index);
    vec3 flux = isPoint(emitter) ? leavePoint(photon, emitter, source)
                                 : leaveArea(photon, choosePart(emitter, spare, probability), source, u);
    photon.source = nearSource(emitter, photon.ray.origin, photon.ray.direction);
    return flux / (probability * integrator.photons.nearShare);
}

vec3 leaveDistantLight(inout Photon photon, Sampler source, vec2 u) {
    LightSample light = sampleDistantLights(u);
    vec2 place = stratified(source, FOR_BOUNCE, 0u);
    uint target = 0u;
    for (float left = 1.0; target + 1u < integrator.photons.targetCount &&
                           !choose(place.x, integrator.photons.weights[target].y / left);
         target++) {
        left -= integrator.photons.weights[target].y;
    }
    vec4 ball = integrator.photons.targets[target];
    vec3 through = ball.xyz + basisAround(light.direction) * vec3(0.9999 * ball.w * toDisc(place), 0.0);
    // From beyond all that could shade it.
    float back = max(dot(integrator.photons.sceneBall.xyz - through, light.direction), 0.0) +
                 integrator.photons.sceneBall.w;
    photon.ray = Ray(through + back * light.direction, 0.0, -light.direction, INFINITE);
    photon.component = 2u * target + 1u;
    photon.source = distantSource(through, light.direction, light.pdf);
    Ray toLight = Ray(photon.ray.origin, 0.0, light.direction, INFINITE);
    float clear = fogTransmittance(toLight) * volumeTransmittance(toLight, integrator.photons.seed);
    return clear * light.light * (1.0 - scene.emitterProbability) /
           (linePdf(through, light.direction) * (1.0 - integrator.photons.nearShare));
}

void main() {
    if (gl_GlobalInvocationID.x >= batch.pixels) return;
    Photon photon;
    photon.id = batch.firstPixel + gl_GlobalInvocationID.x;
    photon.media = OPEN_AIR;
    photon.wavelength = 0.0;
    photon.bounces = 0u;
    photon.isCaustic = true;
    Sampler source = photonSampler(photon.id);
    vec2 u = stratified(source, FOR_LIGHT, 0u);
    bool isNear = HAS_EMITTERS && choose(u.x, integrator.photons.nearShare);
    vec3 flux = (isNear ? leaveNearLight(photon, source, u) : leaveDistantLight(photon, source, u)) /
                float(integrator.photons.count);
    photon.power = largest(flux);
    photon.throughput = flux / photon.power;
    if (photon.power > 0.0 && isFinite(sum(flux) + sum(photon.ray.origin) + sum(photon.ray.direction)))
        queuePhoton(photon);
}
