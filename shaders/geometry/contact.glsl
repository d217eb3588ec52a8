// The geometry where a ray met a surface, with a bound on its rounding error in place of a fixed epsilon.
#include "geometry/attributes.glsl"
#include "geometry/hit.glsl"

const float SAFETY = 8.0 * ROUNDING;

struct Contact {
    vec3 position;
    float distance;
    vec3 normal;     // out of the front
    float clearance; // how far along the normal a new ray must start
    vec3 smoothNormal;
    vec3 bulge;      // from the flat triangle to the curved surface that its normals stand for
    mat2x3 tangents[2]; // for each UV set, toward growing u and toward the top of the image
    bool hasOwnTangents;
    vec3 local;
    Coordinates coordinates;
    vec2 uvDensity;  // for each set, UV area per surface area
    uint face;
};

mat3 absolute(mat3 m) { return mat3(abs(m[0]), abs(m[1]), abs(m[2])); }

// The error along `normal` of taking a point near `position` into an instance's space.
float transformError(Instance instance, mat3 toShape, vec3 position, vec3 normal) {
    return dot(abs(normal * linearPart(instance)), absolute(toShape) * (abs(position) + abs(translation(instance))));
}

Contact sphereContact(Ray ray, Hit hit, Instance instance) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    Contact contact;
    contact.distance = hit.place.x;
    contact.local = normalize(toShape * (ray.origin - translation(instance) + contact.distance * ray.direction));
    contact.position = toWorld * contact.local + translation(instance);
    contact.normal = contact.smoothNormal = unitOr(contact.local * toShape, -ray.direction);
    contact.clearance = SAFETY * transformError(instance, toShape, contact.position, contact.normal) +
                        SAFETY * dot(contact.local, contact.normal * toWorld);
    contact.bulge = vec3(0.0);
    contact.face = NONE;
    contact.coordinates = coordinatesAt(instance, NONE, contact.local);
    vec3 east = vec3(contact.local.z, 0.0, -contact.local.x);
    contact.tangents[0] = contact.tangents[1] = toWorld * mat2x3(east, cross(contact.local, east));
    contact.hasOwnTangents = false;
    contact.uvDensity = vec2(1.0 / (2.0 * PI * PI * dot(toWorld[0], toWorld[0])));
    return contact;
}

// Hanika 2021, "Hacking the Shadow Terminator": the point's lift to each corner's tangent plane.
vec3 bulgeAt(mat3 normals, mat2x3 edges, vec3 weights) {
    vec3 point = edges * weights.yz;
    vec3 below = vec3(dot(point, normals[0]), dot(point - edges[0], normals[1]), dot(point - edges[1], normals[2]));
    return -(normals * (weights * min(below, 0.0)));
}

void addTangents(inout Contact contact, Instance instance, Attributes found, mat2x3 edges, float area) {
    vec2 a = found.uvs[0][1] - found.uvs[0][0], b = found.uvs[0][2] - found.uvs[0][0];
    vec2 c = found.uvs[1][1] - found.uvs[1][0], d = found.uvs[1][2] - found.uvs[1][0];
    vec2 uvAreas = vec2(a.x * b.y - a.y * b.x, c.x * d.y - c.y * d.x);
    contact.uvDensity = abs(uvAreas) / area;
    contact.hasOwnTangents = found.tangent.xyz != vec3(0.0);
    if (contact.hasOwnTangents) {
        bool flipped = found.tangent.w < 0.0 != ((instance.meshFlags & MESH_MIRRORED) != 0u);
        vec3 tangent = linearPart(instance) * found.tangent.xyz;
        contact.tangents[0] = contact.tangents[1] = mat2x3(tangent, cross(contact.smoothNormal, tangent) * (flipped ? -1.0 : 1.0));
    } else {
        contact.tangents[0] = edges * (mat2(b.y, -a.y, b.x, -a.x) * sign(uvAreas.x));
        contact.tangents[1] = edges * (mat2(d.y, -c.y, d.x, -c.x) * sign(uvAreas.y));
    }
}

Contact triangleContact(Ray ray, Hit hit, Instance instance) {
    Triangle triangle = loadTriangle(hit.triangle);
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 corner = triangle.corners[0];
    mat2x3 edges = mat2x3(triangle.corners[1] - corner, triangle.corners[2] - corner);
    vec3 reach = max(abs(corner), max(abs(triangle.corners[1]), abs(triangle.corners[2])));
    bool isInstanced = HAS_INSTANCES && triangle.row == NONE;
    if (isInstanced) {
        corner = vec4(corner, 1.0) * instance.matrix;
        edges = toWorld * edges;
        reach = absolute(toWorld) * reach + abs(translation(instance));
    }
    vec3 spanned = cross(edges[0], edges[1]);
    Contact contact;
    contact.face = triangle.face;
    contact.normal = unitOr(spanned, -ray.direction);
    float area = max(dot(spanned, contact.normal), 1e-37);
    if ((instance.meshFlags & MESH_MIRRORED) != 0u) contact.normal = -contact.normal;

    // Kept inside the edges by more than rounding, or the point could lie behind the next wall.
    float size = largest(max(abs(edges[0]), abs(edges[1])));
    float margin = min(4.0 * SAFETY * largest(reach) * size / area, 1.0 / 64.0);
    vec3 weights = weightsOf(hit.place), inner = max(weights, margin);
    vec3 offset = edges * (inner.yz / sum(inner));
    contact.position = corner + offset;
    contact.distance = dot(contact.position - ray.origin, ray.direction);
    if (size > 64.0 * (abs(contact.distance) + largest(abs(ray.origin)))) {
        // On so large a triangle the weights are coarser than the ray's own arithmetic.
        float t = dot(contact.normal, corner - ray.origin) / dot(contact.normal, ray.direction);
        // Its longest side is a ground plane's diagonal, where no wall stands and a margin would shift shadows.
        vec3 sides = vec3(length(edges[1] - edges[0]), length(edges[1]), length(edges[0]));
        if (t > 0.0 && t < size && smallest(weights + step(largest(sides), sides)) > margin) {
            contact.distance = t;
            contact.position = ray.origin + t * ray.direction;
        }
    }
    vec3 normalError = abs(edges[0].yzx * edges[1].zxy) + abs(edges[0].zxy * edges[1].yzx);
    float error = dot(abs(contact.normal), reach) + dot(normalError, abs(offset)) / area + abs(contact.distance);
    if (isInstanced) error += transformError(instance, toShape, contact.position, contact.normal);
    contact.clearance = SAFETY * error;

    Attributes found = triangleAttributes(instance, triangle.face, weights);
    contact.local = toShape * (contact.position - translation(instance));
    contact.coordinates = coordinatesAt(found, weights);
    contact.smoothNormal = contact.normal;
    contact.bulge = vec3(0.0);
    contact.tangents[0] = contact.tangents[1] = mat2x3(0.0);
    contact.hasOwnTangents = false;
    contact.uvDensity = vec2(0.0);
    if (HAS_ATTRIBUTES && (instance.meshFlags & MESH_NORMALS) != 0u) {
        mat3 normals = mat3(unitOr(found.normals[0] * toShape, contact.normal), unitOr(found.normals[1] * toShape, contact.normal),
                            unitOr(found.normals[2] * toShape, contact.normal));
        contact.smoothNormal = unitOr(normals * weights, contact.normal);
        if (dot(contact.smoothNormal, contact.normal) < 0.0) {
            contact.smoothNormal = -contact.smoothNormal;
            normals = -normals;
        }
        contact.bulge = bulgeAt(dot(contact.normal, ray.direction) > 0.0 ? -normals : normals, edges, weights);
    }
    if (HAS_TEXTURES) addTangents(contact, instance, found, edges, area);
    return contact;
}

Contact contactOf(Ray ray, Hit hit, Instance instance) {
    if (HAS_SPHERES && hit.triangle == NONE) return sphereContact(ray, hit, instance);
    return triangleContact(ray, hit, instance);
}

vec3 leavingPoint(Contact contact, vec3 direction) {
    return contact.position + contact.normal * (dot(contact.normal, direction) < 0.0 ? -contact.clearance : contact.clearance);
}
