//! Nelder and Mead's simplex, with each vertex rounded to the nearest point. Categories are taken in their
//! order.

use crate::{Point, Search, Stop};

type Vertex = (f64, Vec<f64>);

pub(super) fn search(search: &mut Search) -> Result<(), Stop> {
    contract_from(search, search.best.1.clone())?;
    loop {
        let point = search.any_point();
        contract_from(search, point)?;
    }
}

fn vertex(search: &mut Search, place: Vec<f64>) -> Result<Vertex, Stop> {
    let inside = |(place, axis): (f64, &crate::Axis)| place.clamp(0.0, (axis.length - 1) as f64);
    let place: Vec<f64> = place.into_iter().zip(search.axes()).map(inside).collect();
    Ok((search.cost(&place.iter().map(|it| it.round() as usize).collect::<Point>())?, place))
}

/// From `from` towards `to`, by so many times their distance.
fn along(from: &[f64], to: &[f64], times: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + times * (to - from)).collect()
}

/// Moves one simplex until it is smaller than a step.
pub(super) fn contract_from(search: &mut Search, start: Point) -> Result<(), Stop> {
    let start: Vec<f64> = start.into_iter().map(|it| it as f64).collect();
    let mut simplex = vec![vertex(search, start.clone())?];
    for (at, axis) in search.problem.axes.iter().enumerate() {
        let (mut place, reach) = (start.clone(), axis.length as f64 / 2.0);
        place[at] += if place[at] + 0.5 < reach { reach } else { -reach };
        simplex.push(vertex(search, place)?);
    }
    let last = start.len();
    for _ in 0..100 {
        simplex.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, worst) = (simplex[0].clone(), simplex[last].clone());
        if simplex.iter().all(|(_, place)| place.iter().zip(&best.1).all(|(a, b)| (a - b).abs() < 1.0)) {
            break;
        }
        let centre: Vec<f64> = (0..last)
            .map(|at| simplex[..last].iter().map(|it| it.1[at]).sum::<f64>() / last as f64)
            .collect();
        let reflected = vertex(search, along(&centre, &worst.1, -1.0))?;
        simplex[last] = if reflected.0 < best.0 {
            Some(vertex(search, along(&centre, &worst.1, -2.0))?)
                .filter(|it| it.0 < reflected.0)
                .unwrap_or(reflected)
        } else if reflected.0 < simplex[last - 1].0 {
            reflected
        } else {
            vertex(search, along(&centre, &worst.1, if reflected.0 < worst.0 { -0.5 } else { 0.5 }))?
        };
        if simplex[last].0 >= worst.0 {
            simplex[last] = worst;
            for other in &mut simplex[1..] {
                *other = vertex(search, along(&best.1, &other.1, 0.5))?;
            }
        }
    }
    Ok(())
}
