// Show the stored frame that matches the sliders. The last slider varies fastest.
for (const figure of document.querySelectorAll(".td-slider:not([data-ready])")) {
  figure.dataset.ready = "";
  const picture = figure.querySelector("img");
  const stored = JSON.parse(figure.querySelector("script").textContent);
  const frames = stored.map((frame) => frame || picture.src);
  const update = () => {
    let index = 0;
    for (const input of figure.querySelectorAll("input")) {
      const texts = JSON.parse(input.dataset.texts);
      index = index * texts.length + input.valueAsNumber;
      input.nextElementSibling.textContent = texts[input.valueAsNumber];
      input.setAttribute("aria-valuetext", texts[input.valueAsNumber]);
    }
    picture.src = frames[index];
  };
  figure.addEventListener("input", update);
  // The theme turns the page on the arrow keys.
  figure.addEventListener("keydown", (event) => event.stopPropagation());
  update();

  for (const button of figure.querySelectorAll("button")) {
    const input = button.parentElement.querySelector("input");
    let timer = null;
    const pause = () => {
      clearInterval(timer);
      timer = null;
      button.textContent = "Play";
    };
    const moveTo = (position) => {
      input.value = position;
      update();
      if (input.value === input.max) pause();
    };
    input.addEventListener("input", pause);
    button.addEventListener("click", () => {
      if (timer) return pause();
      if (input.value === input.max) moveTo(0);
      timer = setInterval(() => moveTo(input.valueAsNumber + 1), 1000 * button.dataset.seconds);
      button.textContent = "Pause";
    });
  }
}
