// Show the frame that the build drew for the sliders' positions. See book/_ext/pictures.py.

for (const explorer of document.querySelectorAll(".explorer")) {
  const sliders = [...explorer.querySelectorAll("input")];
  const sentences = JSON.parse(explorer.dataset.sentences);
  const fetched = new Map();
  const address = (name) => `${explorer.dataset.frames}/${name}.webp`;
  const positions = () => sliders.map((slider) => slider.valueAsNumber);

  // Fetch the frames a step or two away, so that the next move does not wait for the network.
  const lookAhead = ({ target }) => {
    for (const step of [1, -1, 2, -2]) {
      const name = positions().map((at, i) => (sliders[i] === target ? at + step : at)).join("-");
      if (name in sentences && !fetched.has(name)) {
        fetched.set(name, Object.assign(new Image(), { src: address(name) }));
      }
    }
  };

  const show = ({ target }) => {
    const readout = JSON.parse(target.dataset.readouts)[target.value];
    target.setAttribute("aria-valuetext", readout);
    target.previousElementSibling.textContent = readout;
    const name = positions().join("-");
    explorer.querySelector("img").src = address(name);
    explorer.querySelector(".result").textContent = sentences[name];
  };

  for (const slider of sliders) {
    slider.addEventListener("input", show);
    for (const event of ["input", "focus", "pointerenter"]) slider.addEventListener(event, lookAhead);
  }
}
