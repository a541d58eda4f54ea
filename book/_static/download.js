// Make the .ipynb button save its file. Browsers only display a file:// address, so the page
// carries the notebook, and the button points at that.
document.addEventListener("DOMContentLoaded", () => {
  const notebook = document.querySelector("script[type='text/x-notebook']");
  for (const link of document.querySelectorAll("a.btn-download-notebook-button")) {
    link.download = link.pathname.split("/").pop();
    link.href = `data:application/x-ipynb+json;base64,${notebook.textContent}`;
    link.removeAttribute("target");
  }
});
