"""Writes small STEP assemblies of extruded parts, whose volumes and axes are known exactly."""

import math
from typing import NamedTuple


class Part(NamedTuple):
    """An extrusion along z. Its outline is a rectangle `(x0, y0, x1, y1)`, or a radius about the origin."""

    name: str
    outline: object
    height: float
    holes: tuple = ()
    """Each is `(x, y, radius)`."""
    at: tuple = (0, 0, 0)
    angle: float = 0.0
    color: tuple = (0.6, 0.6, 0.6)

    @property
    def volume(self):
        it = self.outline
        area = (it[2] - it[0]) * (it[3] - it[1]) if isinstance(it, tuple) else math.pi * it**2
        return self.height * (area - sum(math.pi * hole[2] ** 2 for hole in self.holes))


def bar(name, length, at, angle=0.0, color=(0.6, 0.6, 0.6), width=20):
    return Part(name, (-10, -width / 2, length + 10, width / 2), 5, ((0, 0, 4), (length, 0, 4)), at, angle, color)


def four_bar():
    """A crank-rocker of 120, 40, 100 and 80 mm with four pins. The crank is along x, so the coupler's end is known."""
    along = (100**2 - 80**2 + 80**2) / (2 * 80)
    knee = (40 + along, math.sqrt(100**2 - along**2))
    pins = {"pin_a": (0, 0, 0), "pin_b": (40, 0, 6), "pin_c": (*knee, 6), "pin_d": (120, 0, 0)}
    return [
        bar("frame", 120, (0, 0, 0), width=40),
        bar("crank", 40, (0, 0, 6), color=(0.9, 0.3, 0.2)),
        bar("coupler", 100, (40, 0, 12), math.atan2(knee[1], along), (0.9, 0.7, 0.2)),
        bar("rocker", 80, (120, 0, 6), math.atan2(knee[1], knee[0] - 120), (0.2, 0.5, 0.9)),
        *(Part(name, 4, 11, at=at) for name, at in pins.items()),
    ]


def step_text(parts, unit=".MILLI."):
    lines = []

    def add(text):
        lines.append(f"#{len(lines) + 1}={text};")
        return f"#{len(lines)}"

    def triple(kind, *values):
        return add(f"{kind}('',({','.join(f'{float(it):.12f}' for it in values)}))")

    def frame(origin, z=(0, 0, 1), x=(1, 0, 0)):
        axes = f"{triple('DIRECTION', *z)},{triple('DIRECTION', *x)}"
        return add(f"AXIS2_PLACEMENT_3D('',{triple('CARTESIAN_POINT', *origin)},{axes})")

    def face(surface, loops, sense=".T."):
        bounds = []
        for loop in loops:
            edges = ",".join(add(f"ORIENTED_EDGE('',*,*,{edge},{'.T.' if way else '.F.'})") for edge, way in loop)
            bounds.append(add("FACE_BOUND(''," + add(f"EDGE_LOOP('',({edges}))") + ",.T.)"))
        return add(f"ADVANCED_FACE('',({','.join(bounds)}),{surface},{sense})")

    def solid(part):
        vertices, faces, top, bottom, h = {}, [], [], [], part.height

        def vertex(point):
            if point not in vertices:
                vertices[point] = add(f"VERTEX_POINT('',{triple('CARTESIAN_POINT', *point)})")
            return vertices[point]

        def line(a, b):
            way = triple("DIRECTION", *((q - p) / math.dist(a, b) for p, q in zip(a, b, strict=True)))
            curve = add(f"LINE('',{triple('CARTESIAN_POINT', *a)}," + add(f"VECTOR('',{way},1.)") + ")")
            return add(f"EDGE_CURVE('',{vertex(a)},{vertex(b)},{curve},.T.)")

        def circle(x, y, z, r):
            curve = add(f"CIRCLE('',{frame((x, y, z))},{float(r)})")
            return add(f"EDGE_CURVE('',{vertex((x + r, y, z))},{vertex((x + r, y, z))},{curve},.T.)")

        rounds = [(*it, False) for it in part.holes]
        if isinstance(part.outline, tuple):
            x0, y0, x1, y1 = part.outline
            ring = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
            low, high = ([line((*ring[i], z), (*ring[(i + 1) % 4], z)) for i in range(4)] for z in (0, h))
            posts = [line((*it, 0), (*it, h)) for it in ring]
            for i, normal in enumerate([(0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)]):
                loop = [(low[i], True), (posts[(i + 1) % 4], True), (high[i], False), (posts[i], False)]
                faces.append(face(add(f"PLANE('',{frame((*ring[i], 0), normal, (0, 0, 1))})"), [loop]))
            top.append([(it, True) for it in high])
            bottom.append([(it, False) for it in reversed(low)])
        else:
            rounds.insert(0, (0, 0, part.outline, True))
        for x, y, r, outer in rounds:
            low, high = circle(x, y, 0, r), circle(x, y, h, r)
            surface = add(f"CYLINDRICAL_SURFACE('',{frame((x, y, 0))},{float(r)})")
            faces.append(face(surface, [[(low, outer)], [(high, not outer)]], ".T." if outer else ".F."))
            top.append([(high, outer)])
            bottom.append([(low, not outer)])
        faces.append(face(add(f"PLANE('',{frame((0, 0, h))})"), top))
        faces.append(face(add(f"PLANE('',{frame((0, 0, 0), (0, 0, -1))})"), bottom))
        return add("MANIFOLD_SOLID_BREP(''," + add(f"CLOSED_SHELL('',({','.join(faces)}))") + ")")

    def product(name, shape):
        item = add(f"PRODUCT('{name}','{name}','',({mechanical}))")
        version = add(f"PRODUCT_DEFINITION_FORMATION('','',{item})")
        definition = add(f"PRODUCT_DEFINITION('design','',{version},{design})")
        add("SHAPE_DEFINITION_REPRESENTATION(" + add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})") + f",{shape})")
        return definition

    application = add("APPLICATION_CONTEXT('automotive design')")
    mechanical = add(f"PRODUCT_CONTEXT('',{application},'mechanical')")
    design = add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{application},'design')")
    length = add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({unit},.METRE.))")
    angle = add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
    units = f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle}))"
    space = add(f"(GEOMETRIC_REPRESENTATION_CONTEXT(3){units}REPRESENTATION_CONTEXT('',''))")
    places = [frame(it.at, x=(math.cos(it.angle), math.sin(it.angle), 0)) for it in parts]
    whole = add(f"SHAPE_REPRESENTATION('',({','.join(places)}),{space})")
    assembly, styled = product("assembly", whole), []
    for number, (part, place) in enumerate(zip(parts, places, strict=True)):
        origin, brep = frame((0, 0, 0)), solid(part)
        shape = add(f"ADVANCED_BREP_SHAPE_REPRESENTATION('',({origin},{brep}),{space})")
        own = product(part.name, shape)
        use = add(f"NEXT_ASSEMBLY_USAGE_OCCURRENCE('{number}','{part.name}:1','',{assembly},{own},$)")
        motion = add(f"ITEM_DEFINED_TRANSFORMATION('','',{origin},{place})")
        moved = f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({motion})SHAPE_REPRESENTATION_RELATIONSHIP()"
        relation = add(f"(REPRESENTATION_RELATIONSHIP('','',{shape},{whole}){moved})")
        add(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relation}," + add(f"PRODUCT_DEFINITION_SHAPE('','',{use})") + ")")
        style = add("COLOUR_RGB('',{},{},{})".format(*part.color))
        for wrap in ("FILL_AREA_STYLE_COLOUR('',{})", "FILL_AREA_STYLE('',({}))", "SURFACE_STYLE_FILL_AREA({})"):
            style = add(wrap.format(style))
        for wrap in (
            "SURFACE_SIDE_STYLE('',({}))",
            "SURFACE_STYLE_USAGE(.BOTH.,{})",
            "PRESENTATION_STYLE_ASSIGNMENT(({}))",
        ):
            style = add(wrap.format(style))
        styled.append(add(f"STYLED_ITEM('',({style}),{brep})"))
    add(f"MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION('',({','.join(styled)}),{space})")
    header = "FILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    return f"ISO-10303-21;\nHEADER;\n{header}\nENDSEC;\nDATA;\n" + "\n".join(lines) + "\nENDSEC;\nEND-ISO-10303-21;\n"
