//! Descends one axis at a time, in long steps and then in short ones.

use crate::{Point, Search, Stop};

/// A category that is poor with one chunk may be the best with another, so each gets a descent of its own.
pub(super) fn search(search: &mut Search) -> Result<(), Stop> {
    descend(search, search.best.1.clone(), true)?;
    let categories = (0..search.axes().len()).filter(|&axis| !search.problem.axes[axis].is_ordered);
    for axis in categories.collect::<Vec<_>>() {
        for value in 0..search.axes()[axis].length {
            let mut point = search.best.1.clone();
            point[axis] = value;
            descend(search, point, false)?;
        }
    }
    loop {
        descend(search, search.best.1.clone(), true)?;
        let points: Vec<Point> = (0..3).map(|_| search.any_point()).collect();
        let costs = points.iter().map(|point| search.cost(point)).collect::<Result<Vec<_>, _>>()?;
        let cheapest = points.into_iter().zip(costs).min_by(|a, b| a.1.total_cmp(&b.1));
        descend(search, cheapest.expect("there are three").0, true)?;
    }
}

fn descend(search: &mut Search, mut point: Point, changes_categories: bool) -> Result<(), Stop> {
    let mut cost = search.cost(&point)?;
    let mut steps: Vec<usize> = search.axes().iter().map(|axis| axis.length.div_ceil(3)).collect();
    loop {
        let before = cost;
        for (at, axis) in search.problem.axes.iter().enumerate() {
            let values = match axis.is_ordered {
                true => {
                    vec![(point[at] + steps[at]).min(axis.length - 1), point[at].saturating_sub(steps[at])]
                }
                false => (0..axis.length).filter(|_| changes_categories).collect(),
            };
            for value in values {
                let mut other = point.clone();
                other[at] = value;
                let other_cost = search.cost(&other)?;
                if other_cost < cost {
                    (point, cost) = (other, other_cost);
                    if axis.is_ordered {
                        break;
                    }
                }
            }
        }
        if cost >= before {
            if steps.iter().all(|&step| step == 1) {
                return Ok(());
            }
            steps.iter_mut().for_each(|step| *step = step.div_ceil(2));
        }
    }
}
