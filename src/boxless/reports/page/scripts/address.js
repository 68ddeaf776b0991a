// What a page shows is in its address, as in NAME.html#t=12.5&q=person+holding+cup.
const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const asFragment = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

// Back then leaves the page, and does not retrace every key that was typed.
const putInAddress = (values) => history.replaceState(null, "", asFragment({ ...inAddress(), ...values }));

// A control that `show` fills needs autocomplete="off", or Back would fill it too.
function followAddress(show) {
  addEventListener("hashchange", () => show(inAddress()));
  show(inAddress());
}
