"""Writes small STEP (AP214) files for tests."""

import numpy as np
from exchange_files import FACES, POINTS

MILLIMETRE = "(LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.))"


class Step:
    def __init__(self):
        self.lines, self.styles = [], []

    def add(self, text):
        self.lines.append(f"#{len(self.lines) + 1}={text};")
        return f"#{len(self.lines)}"

    def point(self, xyz, kind="CARTESIAN_POINT"):
        return self.add(f"{kind}('',({','.join(f'{value:.6f}' for value in xyz)}))")

    def frame(self, origin, normal, across):
        axes = (self.point(axis / np.linalg.norm(axis), "DIRECTION") for axis in (normal, across))
        return self.add(f"AXIS2_PLACEMENT_3D('',{self.point(origin)},{','.join(axes)})")

    def wedge(self):
        corners, faces = [self.point(point) for point in POINTS], []
        for face in FACES:
            a, b, c = POINTS[list(face)]
            plane = self.add(f"PLANE('',{self.frame(a, np.cross(b - a, c - a), b - a)})")
            loop = self.add(f"POLY_LOOP('',({','.join(corners[index] for index in face)}))")
            bound = self.add(f"FACE_OUTER_BOUND('',{loop},.T.)")
            faces.append(self.add(f"FACE_SURFACE('',({bound}),{plane},.T.)"))
        shell = self.add(f"CLOSED_SHELL('',({','.join(faces)}))")
        return self.add(f"FACETED_BREP('',{shell})")

    def ball(self, radius, centre=(0, 0, 0)):
        surface = self.add(f"SPHERICAL_SURFACE('',{self.frame(centre, *np.eye(3)[[2, 0]])},{radius:.6f})")
        pole = self.add(f"VERTEX_POINT('',{self.point(np.add(centre, (0, 0, radius)))})")
        bound = self.add(f"FACE_BOUND('',{self.add(f"VERTEX_LOOP('',{pole})")},.T.)")
        face = self.add(f"ADVANCED_FACE('',({bound}),{surface},.T.)")
        return self.add(f"MANIFOLD_SOLID_BREP('',{self.add(f"CLOSED_SHELL('',({face}))")})")

    def paint(self, solid, rgb):
        style = self.add("COLOUR_RGB('',{:.4f},{:.4f},{:.4f})".format(*rgb))
        for form in (
            "FILL_AREA_STYLE_COLOUR('',{})",
            "FILL_AREA_STYLE('',({}))",
            "SURFACE_STYLE_FILL_AREA({})",
            "SURFACE_SIDE_STYLE('',({}))",
            "SURFACE_STYLE_USAGE(.BOTH.,{})",
            "PRESENTATION_STYLE_ASSIGNMENT(({}))",
        ):
            style = self.add(form.format(style))
        self.styles.append(self.add(f"STYLED_ITEM('',({style}),{solid})"))
        return solid

    def text(self, *solids, inches=False):
        add = self.add
        unit = add(MILLIMETRE)
        if inches:
            inch = add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{unit})")
            powers = add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
            unit = add(f"(CONVERSION_BASED_UNIT('INCH',{inch}) LENGTH_UNIT() NAMED_UNIT({powers}))")
        angle = add("(NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.))")
        units = f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({unit},{angle}))"
        space = add(f"(GEOMETRIC_REPRESENTATION_CONTEXT(3) {units} REPRESENTATION_CONTEXT('',''))")
        field = add("APPLICATION_CONTEXT('design')")
        product = add(f"PRODUCT('wedge','wedge','',({add(f"PRODUCT_CONTEXT('',{field},'mechanical')")}))")
        version = add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
        stage = add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{field},'design')")
        shape = add(f"PRODUCT_DEFINITION_SHAPE('','',{add(f"PRODUCT_DEFINITION('','',{version},{stage})")})")
        form = add(f"SHAPE_REPRESENTATION('',({','.join(solids)}),{space})")
        add(f"SHAPE_DEFINITION_REPRESENTATION({shape},{form})")
        if self.styles:
            add(
                f"MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',({','.join(self.styles)}),{space})"
            )
        header = "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');"
        header += "FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
        return "\n".join(
            ["ISO-10303-21;HEADER;", header, "ENDSEC;DATA;", *self.lines, "ENDSEC;END-ISO-10303-21;"]
        )
