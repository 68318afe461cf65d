export const sumOf = <Item>(items: readonly Item[], amount: (item: Item) => number) =>
	items.reduce((total, item) => total + amount(item), 0);
