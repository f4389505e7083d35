// Shared by the report and the comparison. Users' and judges' words enter the page only as
// text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const readData = (id) => JSON.parse(byId(id).textContent);
const formatScore = (value) => value.toFixed(4);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function setUpTheme() {
  const button = byId("theme");
  const show = (dark) => {
    button.textContent = dark ? "Light" : "Dark";
    button.onclick = () => {
      document.documentElement.dataset.theme = dark ? "light" : "dark";
      show(!dark);
    };
  };
  show(matchMedia("(prefers-color-scheme: dark)").matches);
}

setUpTheme();
