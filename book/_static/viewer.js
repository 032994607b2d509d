// Fills each .pb-viewer with a pan-and-zoom view of the slides in its data-slides, which helpers/slides/views.py lays out.
// Tiles load as plain images and the canvas is never read back, so it works from file:// too. Lengths are in µm.
(() => {
  const LIBRARY = new URL("vendor/openseadragon/openseadragon.min.js", document.currentScript.src);
  const RING_UM = 30;

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }

  function button(text, label, onclick) {
    return element("button", { type: "button", title: label, ariaLabel: label, onclick }, text);
  }

  function tiledImage(slide, image, number) {
    const ending = image.layer === null ? "jpg" : "png";
    return {
      x: image.left,
      y: image.top,
      width: image.width * image.mpp,
      tileSource: {
        width: image.width,
        height: image.height,
        tileSize: slide.tile,
        minLevel: 0,
        maxLevel: Math.max(0, Math.ceil(Math.log2(Math.max(image.width, image.height) / slide.tile))),
        getTileUrl: (level, column, row) => `${slide.folder}/${number}-${level}-${column}-${row}.${ending}`,
        hasTransparency: () => image.layer !== null,
      },
    };
  }

  function bounds(image) {
    return new OpenSeadragon.Rect(image.left, image.top, image.width * image.mpp, image.height * image.mpp);
  }

  function stroke(pen, colour) {
    for (const [style, width] of [["white", 3.5], [colour, 1.8]]) {
      Object.assign(pen, { strokeStyle: style, lineWidth: width });
      pen.stroke();
    }
  }

  // Draws what stays sharp at every zoom: points, the close-ups' frames and the scale bar.
  function drawMarks(canvas, viewport, slide, shown) {
    const { clientWidth: width, clientHeight: height } = canvas;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    const seen = viewport.getBounds(true);
    const scale = width / seen.width;
    const onScreen = (x, y) => [(x - seen.x) * scale, (y - seen.y) * scale];
    const label = (text, x, y) => {
      Object.assign(pen, { font: "bold 13px sans-serif", strokeStyle: "white", lineWidth: 4, lineJoin: "round" });
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    };
    pen.scale(devicePixelRatio, devicePixelRatio);

    const radius = Math.max(1.5, RING_UM * scale);
    for (const { points, colours } of slide.layers.filter((layer) => layer.points && shown.get(layer.name)).reverse()) {
      pen.fillStyle = colours[0];
      for (let at = 0; at < points.length; at += 2) {
        const [x, y] = onScreen(points[at], points[at + 1]);
        if (x < -radius || y < -radius || x > width + radius || y > height + radius) continue;
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        if (radius > 4) stroke(pen, colours[0]);
        else pen.fill();
      }
    }

    pen.fillStyle = "black";
    slide.closeUps.forEach((number, at) => {
      const frame = bounds(slide.images[number]);
      const [x, y] = onScreen(frame.x, frame.y);
      pen.beginPath();
      pen.rect(x, y, frame.width * scale, frame.height * scale);
      stroke(pen, "black");
      label(at + 1, x, y - 5);
    });

    const unit = 10 ** Math.floor(Math.log10(120 / scale));
    const length = unit * [5, 2, 1].find((step) => step === 1 || step * unit * scale <= 120);
    pen.beginPath();
    pen.moveTo(12, height - 12);
    pen.lineTo(12 + length * scale, height - 12);
    stroke(pen, "black");
    label(length >= 1000 ? `${length / 1000} mm` : `${length} µm`, 12, height - 19);
  }

  function start(root) {
    const slides = JSON.parse(root.dataset.slides);
    const shown = new Map(); // by layer name, so that a choice holds from slide to slide
    const stage = element("div", { className: "pb-stage" });
    const marks = element("canvas", { className: "pb-marks" });
    const switches = element("div", { className: "pb-controls" });
    const slideMenu = element("select", { ariaLabel: "Slide" }, ...slides.map((slide) => new Option(slide.title)));
    const placeMenu = element("select", { ariaLabel: "Close-up" });
    const zoom = (factor) => viewer.viewport.zoomBy(factor).applyConstraints();
    const goTo = (place) => {
      placeMenu.selectedIndex = place;
      viewer.viewport.fitBounds(bounds(slide().images[[0, ...slide().closeUps][place]]));
    };
    const slide = () => slides[slideMenu.selectedIndex];
    const buttons = [
      button("+", "Zoom in", () => zoom(2)),
      button("−", "Zoom out", () => zoom(0.5)),
      button("Fit", "Fit the whole slide", () => goTo(0)),
    ];
    if (document.fullscreenEnabled) {
      const toggle = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
      buttons.push(button("Full screen", "Full screen", toggle));
    }
    root.replaceChildren(element("div", { className: "pb-controls" }, slideMenu, placeMenu, ...buttons), stage, switches);

    const viewer = OpenSeadragon({
      element: stage,
      drawer: "canvas", // WebGL may not use images from file://
      showNavigationControl: false,
      cooperativeGestures: true, // the wheel and one finger still scroll the page
      maxZoomPixelRatio: 4,
      animationTime: 0.5,
      subPixelRoundingForTransparency: OpenSeadragon.SUBPIXEL_ROUNDING_OCCURRENCES.ALWAYS,
    });
    Object.assign(viewer.canvas, { role: "application", ariaLabel: "Slide viewer. Arrow keys pan; plus and minus zoom." });
    viewer.canvas.append(marks);
    const redraw = () => drawMarks(marks, viewer.viewport, slide(), shown);
    viewer.addHandler("update-viewport", redraw);
    viewer.addHandler("canvas-key", (event) => {
      event.preventDefaultAction = /^[rf]$/i.test(event.originalEvent.key); // the marks neither turn nor flip
    });

    const opacity = (image) => Number(image.layer === null || shown.get(image.layer));

    function layerSwitch(layer) {
      if (!shown.has(layer.name)) shown.set(layer.name, layer.shown);
      const box = element("input", { type: "checkbox", checked: shown.get(layer.name) });
      box.onchange = () => {
        shown.set(layer.name, box.checked);
        slide().images.forEach((image, at) => viewer.world.getItemAt(at)?.setOpacity(opacity(image)));
        redraw();
      };
      const swatch = element("span", { className: "pb-swatch" });
      swatch.style.background = `linear-gradient(to right, ${layer.colours})`;
      const kept = layer.points?.length / 2;
      const count = layer.points ? `: ${kept < layer.total ? `${kept} of ` : ""}${layer.total}` : "";
      return element("label", {}, box, swatch, layer.name + count);
    }

    function open() {
      const { images, layers, closeUps } = slide();
      switches.replaceChildren(...layers.map(layerSwitch));
      placeMenu.replaceChildren(new Option("Whole slide"), ...closeUps.map((_, at) => new Option(`Close-up ${at + 1}`)));
      placeMenu.hidden = !closeUps.length;
      viewer.open(images.map((image, at) => ({ ...tiledImage(slide(), image, at), opacity: opacity(image) })));
    }
    slideMenu.onchange = open;
    placeMenu.onchange = () => goTo(placeMenu.selectedIndex);
    open();
  }

  document.addEventListener("DOMContentLoaded", () => {
    const roots = document.querySelectorAll(".pb-viewer");
    if (roots.length) document.head.append(element("script", { src: LIBRARY, onload: () => roots.forEach(start) }));
  });
})();
