// Everything from the server reaches the page through these two, and so only ever as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child != null));
  return made;
}

// Writing the same text again would make a screen reader repeat it.
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
